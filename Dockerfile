# docker build -t q3ded .                               the server, for game data of your own
# docker build -t q3ded-openarena --target openarena .  the same with OpenArena inside
#
# Both images must be of one Debian release, since the server links to its C library.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-slim-bookworm
ARG RUNTIME_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked \
    && install -D target/release/q3ded /out/usr/local/bin/q3ded \
    && if [ "$(uname -m)" = x86_64 ]; then \
        scripts/build32 && install target/release/q3ded32 /out/usr/local/bin; \
    fi \
    && install -D -m 644 LICENSE /out/usr/share/doc/q3ded/LICENSE \
    && deploy/notices >/out/usr/share/doc/q3ded/NOTICES \
    && deploy/configs /out/etc/q3ded \
    && install -d /out/game \
    && install -d -m 1777 /out/data

# Debian's package also brings ioquake3 and a service, so only the game is taken from this stage.
FROM ${RUNTIME_IMAGE} AS openarena-data
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends openarena-server \
    && mkdir /baseoa \
    && cp -L /usr/lib/openarena-server/baseoa/*.pk3 /usr/lib/openarena-server/baseoa/*.so /baseoa \
    && cp -L /usr/share/doc/openarena-data/copyright /baseoa/copyright

FROM ${RUNTIME_IMAGE} AS runtime
# What q3ded32 and the 32-bit mods and plugins link to.
RUN if [ "$(uname -m)" = x86_64 ]; then \
        apt-get update \
        && apt-get install -y --no-install-recommends libc6-i386 lib32gcc-s1 lib32stdc++6 \
        && rm -rf /var/lib/apt/lists/*; \
    fi
COPY --from=build /out/ /
# Webhooks over HTTPS need these, and the slim image has none.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# Files are looked for in this order. Only the first folder is written to, and any user may do that.
ENV Q3_FS_HOMEPATH=/data Q3_FS_BASEPATH=/game Q3_FS_CDPATH=/etc/q3ded
VOLUME /data
# A number, so that Kubernetes can tell that it is not root.
USER 27960:27960
EXPOSE 27960/udp
HEALTHCHECK --timeout=5s --start-period=15s CMD ["q3ded", "--health"]
ENTRYPOINT ["q3ded"]
CMD ["+exec", "server.cfg"]

FROM runtime AS openarena
COPY --from=openarena-data /baseoa /game/baseoa

# The last stage is the one that is built by default.
FROM runtime AS server
