from hinrec.cli import main

main()
