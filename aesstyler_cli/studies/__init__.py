"""User studies: questionnaires, answers and scores. Nothing here imports torch."""
