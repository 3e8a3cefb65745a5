from chartline.cli.main import main

main()
