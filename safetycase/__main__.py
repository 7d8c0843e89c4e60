from safetycase.cli import main

main()
