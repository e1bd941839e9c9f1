"""Read the words of a clean image. `recognizer` chooses which model reads what.

Tesseract reads first: `table_text`, then the rest, then `missed_words`, in the model that `scripts`
chooses. `second_reading` gives PP-OCR what is doubtful, and `legibility` drops what stays so.
"""
