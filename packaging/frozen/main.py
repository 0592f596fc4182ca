"""Where the frozen program starts."""

import multiprocessing
import os

from facetruth.files import resource

if __name__ == "__main__":
    # The files are known by their checksums, so no other folder could hold better ones.
    os.environ["FACETRUTH_MODELS"] = str(resource("models"))
    multiprocessing.freeze_support()  # a batch starts this same program as its workers
    from facetruth.cli import main

    main()
