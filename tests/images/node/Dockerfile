# The versions are those of Debian 12, so that both forms of this image behave alike.
FROM node:18-slim
# From /node_modules they resolve in any project, for both require and import.
RUN mkdir /tmp/tools \
    && npm install --prefix /tmp/tools typescript@4.8.4 esbuild@0.17.0 react@18.2.0 react-dom@18.2.0 \
    && mv /tmp/tools/node_modules /node_modules \
    && ln -s /node_modules/.bin/tsc /node_modules/.bin/esbuild /usr/local/bin/ \
    && rm -rf /tmp/tools /root/.npm
