from hinrec.cli.main import main

main()
