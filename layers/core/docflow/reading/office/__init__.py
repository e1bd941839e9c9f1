"""Convert legacy and OpenDocument files with LibreOffice, safely and without loss."""
