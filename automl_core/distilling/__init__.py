"""Teaching a run's pipeline to one small model: the lesson, the columns, and each fold's job."""
