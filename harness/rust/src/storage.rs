//! Files at a location, which is a folder or an object store's URL.

use std::{fs, io, path::Path};

use futures::{stream, StreamExt, TryStreamExt};

use crate::{compat, error::Result};

const AT_ONCE: usize = 8;

pub fn is_url(location: &str) -> bool {
    location.contains("://")
}

fn local_sizes(folder: &Path) -> io::Result<Vec<(String, u64)>> {
    let mut sizes = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, status) = (
            entry.file_name().to_string_lossy().into_owned(),
            entry.metadata()?,
        );
        if status.is_dir() {
            let inner = local_sizes(&entry.path())?.into_iter();
            sizes.extend(inner.map(|(rest, size)| (format!("{name}/{rest}"), size)));
        } else {
            sizes.push((name, status.len()));
        }
    }
    Ok(sizes)
}

/// The names and sizes of all files under it.
pub async fn sizes(location: &str) -> Result<Vec<(String, u64)>> {
    if !is_url(location) {
        return Ok(local_sizes(Path::new(location))?);
    }
    let store = compat::builder(location)?.build()?.object_store();
    let listing = store
        .list(None)
        .map_ok(|file| (file.location.to_string(), file.size));
    Ok(listing.try_collect().await?)
}

pub async fn names(location: &str) -> Result<Vec<String>> {
    Ok(Vec::from_iter(
        sizes(location).await?.into_iter().map(|(name, _)| name),
    ))
}

pub async fn remove(location: &str) -> Result<()> {
    if !is_url(location) {
        if Path::new(location).exists() {
            fs::remove_dir_all(location)?;
        }
        return Ok(());
    }
    let store = compat::builder(location)?.build()?.object_store();
    let paths = names(location).await?.into_iter();
    let paths = paths.map(|name| Ok(deltalake::Path::parse(name)?));
    let removed = store.delete_stream(stream::iter(paths).boxed());
    removed.try_collect::<Vec<_>>().await?;
    Ok(())
}

pub async fn copy(folder: &Path, location: &str) -> Result<()> {
    let names = names(&folder.to_string_lossy()).await?;
    if !is_url(location) {
        for name in names {
            let target = Path::new(location).join(&name);
            fs::create_dir_all(target.parent().ok_or("a file has no folder")?)?;
            fs::copy(folder.join(name), target)?;
        }
        return Ok(());
    }
    let store = &compat::builder(location)?.build()?.object_store();
    let upload = |name: String| async move {
        let content = fs::read(folder.join(&name))?.into();
        let path = deltalake::Path::parse(name)?;
        store.put_opts(&path, content, Default::default()).await?;
        Ok(())
    };
    stream::iter(names)
        .map(Ok)
        .try_for_each_concurrent(AT_ONCE, upload)
        .await
}

/// In place of what the folder has.
pub async fn download(location: &str, folder: &str) -> Result<()> {
    remove(folder).await?;
    let store = &compat::builder(location)?.build()?.object_store();
    let fetch = |name: String| async move {
        let target = Path::new(folder).join(&name);
        fs::create_dir_all(target.parent().ok_or("a file has no folder")?)?;
        let found = store
            .get_opts(&deltalake::Path::parse(name)?, Default::default())
            .await?;
        Ok(fs::write(target, found.bytes().await?)?)
    };
    stream::iter(names(location).await?)
        .map(Ok)
        .try_for_each_concurrent(AT_ONCE, fetch)
        .await
}
