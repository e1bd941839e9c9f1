import gc
import os

from hypothesis import settings

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["HF_HUB_OFFLINE"] = "1"  # Only tests/models downloads.
gc.set_threshold(100_000)  # With every library loaded, each full collection is slow.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
