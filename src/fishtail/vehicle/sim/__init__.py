"""The `sim` model, one module a car part. `car.py` has the step."""
