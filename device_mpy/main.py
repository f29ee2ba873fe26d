# Answers `microear listen`. Replace this file with your own program; `deploy` never overwrites it.
from microear.monitor import main

main()
