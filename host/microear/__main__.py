from microear.cli import main

raise SystemExit(main())
