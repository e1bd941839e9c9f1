"""Turn one local file into a folder of children, in a supervised process."""
