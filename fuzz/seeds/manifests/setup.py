from setuptools import setup, find_packages
VERSION = "1.2"
setup(name="shop", version=VERSION, package_dir={"": "src"}, install_requires=["tiny>=1"],
      extras_require={"test": ["pytest"]}, entry_points={"console_scripts": ["shop = shop:main"]})
