"""The entry point of the `slicewise` command."""

from slicewise.app.prove.launch_cache import main

if __name__ == "__main__":
    main()
