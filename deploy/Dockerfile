# From the top of the checkout: docker build -f deploy/Dockerfile -t tillmark .
FROM debian:12-slim AS build
WORKDIR /src
COPY deploy/local/packages.txt /tmp/packages.txt
# The packages that ./dev builds with; of a|b, Debian 12 has the last.
RUN apt-get update \
    && awk '$1 ~ /build/ && $1 !~ /^#/ { sub(/.*\|/, "", $3); print $3 }' /tmp/packages.txt >/tmp/names \
    && xargs -a /tmp/names apt-get install --yes --no-install-recommends dpkg-dev file
COPY . .
RUN cmake --preset release && cmake --build build && cpack --config build/CPackConfig.cmake -B /out

FROM debian:12-slim
COPY --from=build /out/*.deb /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl /tmp/*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/*.deb \
    && useradd --system --uid 10001 tillmark
USER 10001
ENV TILLMARK_LISTEN=0.0.0.0:8080 TILLMARK_LOG_FORMAT=json
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["tillmark"]
CMD ["--help"]
