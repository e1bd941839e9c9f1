"""Run the template's stack on this machine, with moto in place of AWS."""
