# Adds a team's routes, tools and executors. Copy it into the project's folder, with its .dockerignore, and build there.
ARG REACH=agent-reach

FROM ${REACH} AS build
COPY --chown=10001:10001 . .
RUN if [ -f package-lock.json ]; then npm ci --omit=dev; fi
# A project that cannot start never becomes an image.
RUN reach check

FROM ${REACH}
COPY --from=build /project /project
