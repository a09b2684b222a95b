from tileattack.cli import main

main()
