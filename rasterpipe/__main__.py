import sys


def main() -> None:
    match sys.argv[1:]:
        case ["run", "--", *command] if command:  # Loading click would be a third of the wait.
            from rasterpipe.dropin.launch import execute

            sys.exit(execute(command))
    from rasterpipe import cli

    cli.main()


if __name__ == "__main__":
    main()
