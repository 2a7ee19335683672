FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends eprover z3 cvc5 \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[smac]" \
    && rm -rf /source \
    && useradd --create-home --uid 1000 slicewise \
    && install -d -o slicewise /data /credentials /provers
# A Vampire binary that is mounted into /provers is found there.
ENV PATH=/provers:$PATH \
    SLICEWISE_FILES=/data \
    SLICEWISE_CREDENTIALS=/credentials/cluster.pem \
    NUMBA_CACHE_DIR=/home/slicewise/.cache/numba
USER slicewise
WORKDIR /home/slicewise
CMD ["slicewise", "--help"]
