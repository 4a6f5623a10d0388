# Debian's Maven, since its repository of plug-ins needs no network.
FROM debian:bookworm-slim
RUN mkdir -p /usr/share/man/man1 && apt-get update && apt-get install -y --no-install-recommends cmake g++ make \
    default-jdk-headless maven libmaven-compiler-plugin-java libmaven-resources-plugin-java libsurefire-java junit4
