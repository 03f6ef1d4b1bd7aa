"""The cases of each family of layers. A module here is found by its being here."""
