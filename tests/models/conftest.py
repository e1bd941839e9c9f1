"""These tests download real models."""

import os

del os.environ["HF_HUB_OFFLINE"]
