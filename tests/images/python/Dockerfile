# 3.11 is the last Python with distutils, which marshmallow 3.0 imports.
FROM python:3.11-slim
RUN pip install --no-cache-dir pytest==7.2.1 setuptools wheel
