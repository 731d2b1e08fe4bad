from qurious.cli import main

main()
