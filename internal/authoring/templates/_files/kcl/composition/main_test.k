test_config_has_the_name = lambda {
    resources = compose({metadata.name = "shop"})
    assert [r.data.name for r in resources] == ["shop"]
}
