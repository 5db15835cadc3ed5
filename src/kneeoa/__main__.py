from kneeoa.cli.app import main

main()
