from sayso.cli import main

main(prog_name="sayso")
