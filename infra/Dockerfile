# One image for the four services and the CLI. Build it from the repository's root.
ARG PYTHON_IMAGE=python:3.11-slim-bookworm

# A stage of its own, so that an edit which changes no dependency keeps the large layers below.
FROM ${PYTHON_IMAGE} AS requirements
COPY pyproject.toml constraints.txt ./
RUN grep '^py-rattler==' constraints.txt > installer.txt \
 && python -c "import tomllib; file = tomllib.load(open('pyproject.toml', 'rb')); \
print(*file['build-system']['requires'], *file['project']['dependencies'], \
*file['project']['optional-dependencies']['models'], sep='\n')" > requirements.txt

FROM ${PYTHON_IMAGE}
ENV PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PIP_ROOT_USER_ACTION=ignore \
    PYTHONUNBUFFERED=1 \
    PATH=/opt/wikifact/wrappers:/opt/wikifact/bin:$PATH \
    WIKIFACT_HOME=/wikifact \
    WIKIFACT_CACHE=/models/wikifact \
    HF_HOME=/models/huggingface
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home wikifact \
 && install -d -o wikifact -g wikifact /models /passwords /wikifact
WORKDIR /home/wikifact
EXPOSE 7777 8501
ENTRYPOINT ["python", "-P", "-m", "wikifact_infra.container"]
CMD ["wikifact", "--help"]

# PyPI's torch brings several GB of CUDA libraries, so Python and torch come from conda-forge.
# The .pth file loads its C++ library before a wheel can load the system's older one.
COPY --from=requirements installer.txt /tmp/build/
COPY infra/wikifact_infra/conda_forge.py /tmp/build/
RUN python -m pip install --target /tmp/build/tools --requirement /tmp/build/installer.txt \
 && PYTHONPATH=/tmp/build/tools python /tmp/build/conda_forge.py \
      /opt/wikifact /tmp/build/cache 'python 3.11.*' pytorch-cpu pip \
 && echo "import ctypes; ctypes.CDLL('/opt/wikifact/lib/libstdc++.so.6')" \
      > /opt/wikifact/lib/python3.11/site-packages/wikifact-libstdcxx.pth \
 && rm -rf /tmp/build /opt/wikifact/include

COPY --from=requirements requirements.txt constraints.txt /tmp/build/
RUN /opt/wikifact/bin/python -m pip install \
      --constraint /tmp/build/constraints.txt --requirement /tmp/build/requirements.txt \
 && rm -rf /tmp/build

# `docker compose exec` skips the entry point, so `wikifact` is a wrapper that goes through it.
COPY . /tmp/build
RUN pip install --no-deps --no-build-isolation /tmp/build \
 && rm -rf /tmp/build \
 && printf '#!/bin/sh\nexec python -P -m wikifact_infra.container %s "$@"\n' /opt/wikifact/bin/wikifact \
      | install -D /dev/stdin /opt/wikifact/wrappers/wikifact
USER 10001:10001
