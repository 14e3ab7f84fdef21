FROM node:26-slim AS source
COPY . /source
WORKDIR /source
# The image below has no Node.js, so `hatch_build.py` must find htmx already in place.
RUN npm ci --ignore-scripts && cp node_modules/htmx.org/dist/htmx.min.js static/

FROM python:3.15-slim
RUN --mount=from=source,source=/source,target=/source pip install --no-cache-dir "/source[sso]" \
    && useradd --create-home doubleread \
    && install -d -o doubleread -m 700 /data
USER doubleread
ENV DOUBLEREAD_HOME=/data DOUBLEREAD_URL=http://localhost:8000
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/health/')"]
ENTRYPOINT ["doubleread"]
CMD ["serve", "--host", "0.0.0.0"]
