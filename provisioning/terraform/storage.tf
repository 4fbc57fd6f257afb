resource "vultr_object_storage" "main" {
  count = var.object_storage == null ? 0 : 1

  cluster_id = var.object_storage.cluster_id
  tier_id    = var.object_storage.tier_id
  label      = var.name
}

resource "vultr_object_storage_bucket" "main" {
  count = var.object_storage == null ? 0 : 1

  object_storage_id = vultr_object_storage.main[0].id
  name              = var.object_storage.bucket
}
