# How `sam build` makes the layer. SAM's own Python builder would ask for the runtime's Python here.
build-CoreLayer:
	python3 -m pip --version || python3 -m venv .pip
	PATH=".pip/bin:$$PATH" python3 -m pip install --quiet --no-deps --no-compile --only-binary=:all: \
	  --python-version 3.13 --platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 \
	  --ignore-requires-python --target "$(ARTIFACTS_DIR)/python" -r requirements.txt
	cp -RL docflow "$(ARTIFACTS_DIR)/python"
