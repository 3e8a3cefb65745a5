import pytest
import sqlalchemy

pytestmark = pytest.mark.postgres


def test_a_database_keeps_its_rows_through_a_restart(postgres_server, postgres_url):
    engine = sqlalchemy.create_engine(postgres_url, poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE kept AS SELECT 'é' AS letter")
    postgres_server.stop()
    with pytest.raises(sqlalchemy.exc.OperationalError):
        engine.connect()
    postgres_server.start()
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT letter FROM kept").scalar() == "é"
