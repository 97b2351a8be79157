# Two images: `--target operator`, and `--target agent` for the pods of runs.
# The source is copied last in both, so a change to it rebuilds in seconds.
FROM debian:bookworm-slim AS base
RUN apt-get update \
 && apt-get install -y --no-install-recommends python3-venv \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /var/cache/debconf/*-old \
 && groupadd --gid 65532 belfry
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 LANG=C.UTF-8

# An editable install of an empty package brings the dependencies and the `belfry` command.
# The root is read-only at run time, so bytecode that is not compiled here would be compiled at every start.
# The generated Kubernetes client would be over 100 MB of the image, so it is imported from a zip file.
COPY pyproject.toml constraints.txt /opt/belfry/
COPY operator/belfry/__init__.py /opt/belfry/operator/belfry/
RUN touch /opt/belfry/README.md \
 && python3 -m venv /opt/venv \
 && pip install --no-cache-dir --no-compile -c /opt/belfry/constraints.txt -e /opt/belfry \
 && pip uninstall -y pip setuptools \
 && cd /opt/venv/lib/python3*/site-packages \
 && python -m compileall -q -j 0 -b --invalidation-mode unchecked-hash kubernetes \
 && python -m zipfile -c kubernetes.zip kubernetes && rm -r kubernetes && echo kubernetes.zip >kubernetes.pth \
 && python -m compileall -q -j 0 --invalidation-mode unchecked-hash .


FROM base AS agent
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl git openssh-client \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
 && useradd --uid 65532 --gid 65532 --no-log-init --create-home --shell /bin/bash agent \
 && install -d -o agent -g belfry /workspace
RUN python -m ensurepip --default-pip \
 && pip install --no-cache-dir --no-compile -c /opt/belfry/constraints.txt -e '/opt/belfry[agent]' \
 && pip uninstall -y pip setuptools \
 && python -m compileall -q -j 0 --invalidation-mode unchecked-hash /opt/venv/lib
COPY operator /opt/belfry/operator
RUN python -m compileall -q --invalidation-mode unchecked-hash /opt/belfry/operator
USER 65532:65532
WORKDIR /workspace
# No init: the runner adopts and ends what the agent's shell commands leave behind.
CMD ["python", "-P", "-m", "belfry.runner.agent"]


FROM base AS operator
RUN useradd --uid 65532 --gid 65532 --no-log-init --home-dir /nonexistent --shell /usr/sbin/nologin belfry
COPY operator /opt/belfry/operator
RUN python -m compileall -q --invalidation-mode unchecked-hash /opt/belfry/operator
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["belfry"]
CMD ["operator"]
