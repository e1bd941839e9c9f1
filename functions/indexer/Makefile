# How `sam build` makes the indexer: its handler, and what Qdrant's client needs beyond the layer.
build-IndexerFunction:
	python3 -m pip --version || python3 -m venv .pip
	PATH=".pip/bin:$$PATH" python3 -m pip install --quiet --no-deps --no-compile --only-binary=:all: \
	  --python-version 3.13 --platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 \
	  --ignore-requires-python --target "$(ARTIFACTS_DIR)" -r requirements.txt
	cp handler.py "$(ARTIFACTS_DIR)"
