from app.cli.shortcut import main

main()
