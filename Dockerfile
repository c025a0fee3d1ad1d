# `npm run image` runs these steps outside a container. The image itself has never been built.
ARG BASE=node:20-bookworm-slim

FROM ${BASE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The package says what is shipped, and the lock file in which versions.
RUN npm pack --silent && tar -xzf kube-ebb-*.tgz && cp package-lock.json package/
WORKDIR /src/package
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund && chmod +x dist/main.js

FROM ${BASE}
RUN apt-get update && apt-get install -y --no-install-recommends nats-server && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/package /opt/ebb
RUN ln -s /opt/ebb/dist/main.js /usr/local/bin/ebb
USER 65532:65532
ENTRYPOINT ["ebb"]
CMD ["run"]
