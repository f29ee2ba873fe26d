"""Finding, fetching and building the compilers and emulators that targets need."""
