from wikifact_cli.main import main

main()
