-- Loads this folder into an OMOP CDM 5.4 schema on PostgreSQL, all or nothing. Run it from this folder:
--     psql --file load.sql "$URL"
-- What earlier runs loaded for these persons is replaced, so it is safe to repeat. No other row is changed.
\set ON_ERROR_STOP on
SET client_encoding = 'UTF8';
BEGIN;

CREATE TABLE IF NOT EXISTS chartline_crosswalk (
    omop_table text, omop_id bigint, person_id bigint NOT NULL, patient_id text, source text, note_id text,
    entry_id text, tumour_id text, concept text, laterality text, code_system text, code text, date_precision text,
    earliest date, latest date,
    PRIMARY KEY (omop_table, omop_id)
);
CREATE INDEX IF NOT EXISTS chartline_crosswalk_person ON chartline_crosswalk (person_id);

CREATE TEMPORARY TABLE new_crosswalk (LIKE chartline_crosswalk) ON COMMIT DROP;
\copy new_crosswalk FROM 'crosswalk.csv' CSV HEADER
CREATE TEMPORARY TABLE removed_persons (person_id bigint) ON COMMIT DROP;
\copy removed_persons FROM 'removed_persons.csv' CSV HEADER
CREATE TEMPORARY TABLE new_person (LIKE person) ON COMMIT DROP;
\copy new_person FROM 'person.csv' CSV HEADER
CREATE TEMPORARY TABLE new_note (LIKE note) ON COMMIT DROP;
\copy new_note FROM 'note.csv' CSV HEADER
CREATE TEMPORARY TABLE new_note_nlp (LIKE note_nlp) ON COMMIT DROP;
\copy new_note_nlp FROM 'note_nlp.csv' CSV HEADER
CREATE TEMPORARY TABLE new_condition_occurrence (LIKE condition_occurrence) ON COMMIT DROP;
\copy new_condition_occurrence FROM 'condition_occurrence.csv' CSV HEADER
CREATE TEMPORARY TABLE new_drug_exposure (LIKE drug_exposure) ON COMMIT DROP;
\copy new_drug_exposure FROM 'drug_exposure.csv' CSV HEADER
CREATE TEMPORARY TABLE new_measurement (LIKE measurement) ON COMMIT DROP;
\copy new_measurement FROM 'measurement.csv' CSV HEADER
CREATE TEMPORARY TABLE new_procedure_occurrence (LIKE procedure_occurrence) ON COMMIT DROP;
\copy new_procedure_occurrence FROM 'procedure_occurrence.csv' CSV HEADER
CREATE TEMPORARY TABLE new_observation (LIKE observation) ON COMMIT DROP;
\copy new_observation FROM 'observation.csv' CSV HEADER
CREATE TEMPORARY TABLE new_episode (LIKE episode) ON COMMIT DROP;
\copy new_episode FROM 'episode.csv' CSV HEADER

CREATE TEMPORARY TABLE outdated ON COMMIT DROP AS
SELECT omop_table, omop_id FROM chartline_crosswalk
WHERE person_id IN (SELECT person_id FROM new_person UNION SELECT person_id FROM removed_persons)
UNION
SELECT omop_table, omop_id FROM chartline_crosswalk JOIN new_crosswalk USING (omop_table, omop_id);

DO $$
DECLARE
    name text;
    tables text[] := '{note_nlp, note, condition_occurrence, drug_exposure, measurement, procedure_occurrence,
                       observation, episode}';
BEGIN
    FOREACH name IN ARRAY tables LOOP
        EXECUTE format('DELETE FROM %I WHERE %I IN (SELECT omop_id FROM outdated WHERE omop_table = %L)',
                       name, name || '_id', name);
    END LOOP;
    DELETE FROM person
    WHERE person_id IN (SELECT omop_id FROM outdated WHERE omop_table = 'person' EXCEPT SELECT person_id FROM new_person);

    -- The warehouse's own persons and notes stay as they are, and out of the crosswalk, so no later run removes them.
    DELETE FROM new_crosswalk
    WHERE omop_table = 'person' AND omop_id IN (
        SELECT person_id FROM person JOIN new_person USING (person_id)
        EXCEPT SELECT omop_id FROM outdated WHERE omop_table = 'person');
    DELETE FROM new_crosswalk WHERE omop_table = 'note' AND omop_id IN (SELECT note_id FROM note);
    IF EXISTS (
        SELECT FROM new_person WHERE person_id::text IS DISTINCT FROM person_source_value
        AND person_id BETWEEN 1500000001 AND 2147483647
        AND person_id NOT IN (SELECT omop_id FROM new_crosswalk WHERE omop_table = 'person')
    ) OR EXISTS (
        SELECT FROM new_note JOIN note USING (note_id) WHERE note_id::text IS DISTINCT FROM new_note.note_source_value
    ) THEN
        RAISE 'an id that Chartline gave is in use by a row that this script did not load: use a schema of its own';
    END IF;
    DELETE FROM new_note WHERE note_id IN (SELECT note_id FROM note);

    UPDATE person SET (year_of_birth, month_of_birth, day_of_birth) = (n.year_of_birth, n.month_of_birth, n.day_of_birth)
    FROM new_person n
    WHERE n.person_id = person.person_id AND n.person_id IN (SELECT omop_id FROM outdated WHERE omop_table = 'person');
    INSERT INTO person SELECT * FROM new_person n WHERE NOT EXISTS (SELECT FROM person WHERE person_id = n.person_id);
    FOR place IN REVERSE cardinality(tables)..1 LOOP
        EXECUTE format('INSERT INTO %I SELECT * FROM %I', tables[place], 'new_' || tables[place]);
    END LOOP;
END $$;

DELETE FROM chartline_crosswalk WHERE (omop_table, omop_id) IN (SELECT * FROM outdated);
INSERT INTO chartline_crosswalk SELECT * FROM new_crosswalk;
COMMIT;
