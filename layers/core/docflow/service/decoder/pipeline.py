"""The path of one upload, from its key to its events."""

from datetime import datetime

from docflow.decoding.tasks import Split
from docflow.model.record import Record
from docflow.model.uploads import Location
from docflow.service.decoder import ranges
from docflow.service.decoder.claims import claim
from docflow.service.decoder.job import DecodeJob
from docflow.service.decoder.outbox import flush_outbox


def process_upload(
    job: DecodeJob, location: Location, deleted_at: datetime | None = None
) -> Record:
    record, is_to_decode = claim(job, location, deleted_at)  # Number a revision if one is due.
    if is_to_decode:
        outcome = Split(ranges=record.ranges) if record.ranges else job.decode(record)
        if isinstance(outcome, Split):
            record = ranges.fan_out(job, record, outcome)  # Too long for one invocation.
        else:
            record = job.commit(record, outcome)  # Store the children, then make them count.
    return flush_outbox(job, record)  # Write the manifest, publish, and sweep what was replaced.
