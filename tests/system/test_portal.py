def test_me(portal):
    me = portal.get("/me")
    assert me["roles"] == ["user", "operator", "administrator"]
    print(portal.call("GET", "/", root=True, status=200).body)
    portal.get("/status")
