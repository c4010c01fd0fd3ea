from refboost.cli import main

main()
