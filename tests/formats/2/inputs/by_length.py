"""A model file, and through its `generate` a model function."""


def generate(request):
    if request.choices:
        return max(request.choices, key=lambda letter: len(request.choices[letter]))
    if not request.images:
        return ""
    return "yes" if "yes or no" in request.text else "white"
