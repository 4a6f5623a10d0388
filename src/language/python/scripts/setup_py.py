"""Runs setup.py as far as its call to setup(). This text is put before install.py and bind.py."""

import os
import runpy
import sys
from typing import Any, Dict


class Called(BaseException):
    """Carries the arguments of setup() out of setup.py."""


def setup_arguments() -> Dict[str, Any]:
    def stop(**arguments: Any) -> None:
        raise Called(arguments)

    path, folder = sys.path[:], os.getcwd()
    try:
        import setuptools
        import distutils.core

        setuptools.setup = distutils.core.setup = stop
        sys.path.insert(0, folder)
        sys.argv = ["setup.py", "egg_info"]
        runpy.run_path(os.path.abspath("setup.py"), run_name="__main__")
    except Called as call:
        return dict(call.args[0])
    except (Exception, SystemExit) as error:
        print("setup.py could not be read: %r" % error, file=sys.stderr)
    finally:
        sys.path[:] = path
        os.chdir(folder)
    return {}
