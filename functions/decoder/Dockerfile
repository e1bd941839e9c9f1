# Build from the project's root. AWS's own base images have no LibreOffice or Tesseract packages.
FROM public.ecr.aws/docker/library/debian:trixie-slim

# full: every format and strategy. standard: no torch. light: no LibreOffice or OCR either.
ARG VARIANT=full

RUN office="libreoffice-writer-nogui libreoffice-calc-nogui libreoffice-impress-nogui \
            libreoffice-math-nogui" \
 && ocr="tesseract-ocr tesseract-ocr-script-latn tesseract-ocr-script-grek \
         tesseract-ocr-script-cyrl" \
 && case "$VARIANT" in \
      light) extra="" ;; \
      standard) extra="$office $ocr" ;; \
      full) extra="$office $ocr poppler-utils libgl1 libglib2.0-0t64" ;; \
      *) echo "VARIANT must be full, standard or light" >&2; exit 1 ;; \
    esac \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates python3-venv libmagic1t64 fonts-liberation $extra \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
 && python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DEFAULT_TIMEOUT=120 LANG=C.UTF-8
ENV DO_NOT_TRACK=1 HF_HUB_DISABLE_TELEMETRY=1 ORT_DISABLE_TELEMETRY=1

# PyPI's torch brings over 4 GB of CUDA libraries, and Lambda has no GPU.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY requirements/torch.txt /opt/
RUN [ "$VARIANT" != full ] || pip install --index-url "$TORCH_INDEX" -r /opt/torch.txt

COPY requirements/$VARIANT.txt /opt/requirements.txt
RUN pip install --no-deps -r /opt/requirements.txt

# Comma-separated Tesseract codes, such as eng,deu,chi_sim,script_arab.
ARG OCR_LANGUAGES=eng
RUN [ "$VARIANT" = light ] || { \
      apt-get update \
      && apt-get install -y --no-install-recommends \
           $(echo "$OCR_LANGUAGES" | tr ',_' '\n-' | sed 's/^/tesseract-ocr-/') \
      && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb; }

# PP-OCR's weights: bake, or skip to read with Tesseract alone. Files in ocr-models are used in place
# of a download. Only the modules that download are copied, so other changes of code keep this layer.
ARG OCR_MODELS=bake
ENV DOCFLOW_OCR_MODELS=/opt/ocr-models
COPY functions/decoder/ocr-models $DOCFLOW_OCR_MODELS
COPY layers/core/docflow/model/errors.py layers/core/docflow/model/telemetry.py \
     /opt/download/docflow/model/
COPY layers/core/docflow/reading/ocr/weights.py /opt/download/docflow/reading/ocr/
RUN if [ "$VARIANT" = light ] || [ "$OCR_MODELS" = skip ]; then \
      find "$DOCFLOW_OCR_MODELS" -mindepth 1 -delete; \
    elif [ -z "$(ls "$DOCFLOW_OCR_MODELS")" ]; then \
      PYTHONPATH=/opt/download python -m docflow.reading.ocr.weights "$DOCFLOW_OCR_MODELS" || { \
        echo "PP-OCR's weights could not be downloaded from Hugging Face. Put them in" \
             "functions/decoder/ocr-models, as docs/deploying.md describes, or build with" \
             "OcrModels=skip to read with Tesseract alone." >&2; exit 1; }; \
    fi \
 && chmod -R a+rX "$DOCFLOW_OCR_MODELS"

# Lambda runs this as an arbitrary user, and only /tmp can be written to.
WORKDIR /var/task
COPY layers/core/docflow docflow
COPY functions/decoder/handler.py .
RUN python -m compileall -q . && chmod -R a+rX .

# Wrong weights fail the build, and not the first scan that needs them.
RUN python -c "import sys, pathlib; from docflow.reading.ocr import weights; \
               from docflow.reading.ocr.recognizers import ppocr; \
               sys.tracebacklimit = 0; \
               (found := weights.find(pathlib.Path('$DOCFLOW_OCR_MODELS'))) and ppocr.PpOcr(found)"

# bake, or skip where hi_res's layout model can't be downloaded.
ARG LAYOUT_MODEL=bake
ENV HF_HOME=/opt/models
RUN [ "$VARIANT" != full ] || { \
      python -c "from docflow.reading.hi_res import download_models as download; \
                 download(layout='$LAYOUT_MODEL' != 'skip')" \
      && chmod -R a+rX "$HF_HOME"; }

ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba MPLCONFIGDIR=/tmp/matplotlib
ENTRYPOINT ["/opt/venv/bin/python", "-m", "awslambdaric"]
CMD ["handler.handle"]
