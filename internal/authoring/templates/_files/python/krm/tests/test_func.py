from function.func import process


def test_labels():
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}
    process({"functionConfig": {"data": {"owner": "platform"}}, "items": [service]})
    assert service["metadata"]["labels"] == {"owner": "platform"}
