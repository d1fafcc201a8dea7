"""--batch_api: the calls that the store lacks go to the provider as batch jobs."""
