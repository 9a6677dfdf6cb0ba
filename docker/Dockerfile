# Build from the repository's root: docker build -f docker/Dockerfile -t agent-reach .
# The base must have glibc, since fs-native-extensions has no musl build.
ARG BASE=docker.io/library/node:22-bookworm-slim

FROM ${BASE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
# For a private registry: --secret id=npmrc,src=$HOME/.npmrc
RUN --mount=type=secret,id=npmrc,target=/root/.npmrc npm ci --ignore-scripts
COPY tsconfig.json ./
COPY tools/build tools/build
COPY libs libs
COPY apps apps
COPY schemas schemas
RUN npm run -s build && npm prune --omit=dev --ignore-scripts --offline \
  && mkdir /out && mv package.json node_modules dist schemas /out

FROM ${BASE}
COPY --from=build /out /opt/agent-reach
RUN ln -s /opt/agent-reach/dist/apps/cli/src/main.js /usr/local/bin/reach \
  && mkdir /project && chown 10001:10001 /project
ENV NODE_ENV=production REACH_HOST=0.0.0.0 REACH_PORT=8080 HOME=/tmp
USER 10001:10001
WORKDIR /project
EXPOSE 8080
ENTRYPOINT ["reach"]
CMD ["start"]
